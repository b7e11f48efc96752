# Every setting that the two papers specify. docs/method.md lists those that they leave unspecified.
guarded: []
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
    second_stage: summary
model:
  long_documents: drop
train:
  epochs: 50
  batch_size: 16
  validation_examples: null
  patience: 4
  log_every: 100
loss:
  head_learning_rate: 5.0e-05
ftsum:
  embedding_width: 200
  state_width: 400
  dropout: 0.5
  glove: download
ftsum_train:
  epochs: 20
  batch_size: 32
  learning_rate: 0.001
  validate_every: 2000
  validation_examples: 10000
  halve_after: 10
  patience: 40
  log_every: 200
generate:
  precision: fp32
score:
  nli_model: tals/albert-xlarge-vitaminc-mnli
  precision: fp32
  rouge_tokenizer: ascii
  sentence_splitter: nltk
  conv_weights: published
  min_sentence_chars: 11
  max_document_sentences: 100
  max_conv_sentences: 10
  max_pair_tokens: 500
check:
  nli_model: MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli
