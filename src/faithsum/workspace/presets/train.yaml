# Full training: the baseline, Dual AMs and Dual+, with early stopping.
variants:
  - dual
  - dual_plus
corpora:
  cnndm:
    data:
      hub: abisee/cnn_dailymail
      hub_config: 3.0.0
      max_train: null
      max_validation: null
      max_test: null
  xsum:
    data:
      hub: EdinburghNLP/xsum
      max_train: null
      max_validation: null
      max_test: null
model:
  max_target_tokens: 256
train:
  epochs: 5
  batch_size: 8
  validation_examples: 500
  patience: 2
  log_every: 20
ftsum:
  embedding_width: 200
  state_width: 400
  dropout: 0.5
ftsum_train:
  epochs: 20
  batch_size: 32
  learning_rate: 0.001
  halve_after: 2
  validation_examples: 5000
  log_every: 50
check:
  nli_model: MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli
