# Every setting of the pipeline. docs/parameters.md explains them and the presets.
# These values run the embedded sample: they demonstrate the pipeline, and train no useful model.

seeds:
  - 0
# Trained in addition to the baseline: e_sent, e_ref, dual, dual_plus.
variants:
  - e_sent
  - e_ref
  - dual
# The trained systems (baseline or variants) that also generate with the guard.
guarded:
  - baseline
headline_variants:
  - s2s_att
  - ftsum_c
  - ftsum_g
  - ftsum_copy

corpora:
  cnndm:
    data:
      path: src/faithsum/corpus/sample
      hub: null  # a hub name, read instead of path
      hub_config: null
      document_column: null
      summary_column: highlights
      max_train: null
      max_validation: null
      max_test: 6
      validation_share: 0.1
      test_share: 0.1
    second_stage: null  # null, source or summary: the text in which a second-stage pair needs a coreference chain
    decode:  # Table 10. A null length is derived from the references.
      max_length: 142
      min_length: 56
      beams: 4
      length_penalty: 2.0
      no_repeat_ngram: 3
  xsum:
    data:
      path: src/faithsum/corpus/sample
      hub: null
      hub_config: null
      document_column: null
      summary_column: summary
      max_train: null
      max_validation: null
      max_test: 6
      validation_share: 0.1
      test_share: 0.1
    second_stage: summary
    decode:
      max_length: 62
      min_length: 11
      beams: 6
      length_penalty: 1.0
      no_repeat_ngram: 3

headline_corpora:
  gigaword:
    data:
      path: src/faithsum/corpus/sample
      hub: null
      hub_config: null
      document_column: null
      summary_column: headline
      lead_sentence: true
      max_train: null
      max_validation: null
      max_test: null
      validation_share: 0.1
      test_share: 0.1
    decode:  # lengths in words
      max_length: 20
      min_length: 1
      beams: 6
      length_penalty: 1.0
      no_repeat_ngram: 2

# External systems to evaluate. Each entry has a `corpus`, and a `model` or a `path`.
checkpoint_systems: {}
file_systems: {}

annotate:
  coreference: fastneural  # or statistical, neural
  max_mention_distance: 20
  max_characters: 10000
  heap_gigabytes: 5
  timeout_seconds: 120
  max_failed_share: 0.1

model:
  name: facebook/bart-base
  max_source_tokens: 1024
  max_target_tokens: 142
  long_documents: truncate  # or drop

train:
  epochs: 1
  batch_size: 4
  max_tokens: null
  learning_rate: 5.0e-05
  weight_decay: 1.0e-06
  schedule: linear
  clip_value: null
  validate_every: null  # steps; null is once an epoch
  validation_examples: 4
  patience: 4
  log_every: 5
  precision: auto  # or fp32, bf16

loss:
  base_margin: 25
  adaptive: true
  cosine_scale: 1
  sentence_weight: 1
  reference_weight: 1
  head_learning_rate: 0.0005
  head_width: 384

facts:
  drop_bare_said: false
  heap_gigabytes: 5
  timeout_seconds: 120
  max_failed_share: 0.1

ftsum:
  embedding_width: 64
  state_width: 64
  dropout: 0.3
  source_vocabulary: 120000
  target_vocabulary: 69000
  min_count: 2
  glove: null  # a file, or download
  max_source_words: 200

ftsum_train:
  epochs: 10
  batch_size: 8
  max_tokens: null
  learning_rate: 0.003
  weight_decay: 0
  schedule: halving
  halve_after: 10
  clip_value: 5
  validate_every: null
  validation_examples: null
  patience: 4
  log_every: 5
  precision: fp32

generate:
  precision: auto  # or fp32, bf16, int8

guard:
  nli_model: MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli
  ner_model: dslim/bert-base-NER-uncased
  precision: auto
  evidence_words: 150
  max_doubt: -2
  retries: 3
  copy_bonus: 0.7
  quoting_cost: 0.25  # lower gives fewer errors, and more sentences from the article

score:
  nli_model: MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli
  precision: auto
  rouge_tokenizer: unicode  # or ascii, the tokenizer of rouge-score
  sentence_splitter: builtin
  conv_weights: null
  discount_contradiction: null  # null is true with the builtin splitter, and false with nltk
  min_sentence_chars: 0
  max_document_sentences: null
  max_conv_sentences: null
  max_pair_tokens: null
  backend: faithsum  # or summac, the original package

check:
  enabled: true
  nli_model: MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli
  ner_model: dslim/bert-base-NER-uncased
  precision: auto
  evidence_words: 260
  max_rivals: 3
  min_gain: 3.0

report:
  sample_size: 100
  seed: 0
  alpha: 0.05
  browser_articles: null

# These change no result, so no stage depends on them.
cluster:
  train_processes: 1
  checkpoint_seconds: 180
  corenlp_url: null
  ray_address: null
  ray_cpus_per_worker: 4
