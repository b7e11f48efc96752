# download -> CoreNLP -> map -> fine-tune -> generate -> score, check and probe -> metrics -> report
#
# No `cmd` interpolates a parameter, because DVC passes it to a shell unquoted. A script reads its arguments from the
# stage's name instead: `train_aligned@news-dual-0` calls `main(parameters, "news", "dual", "0")`.

stages:
  # Runs before every other stage. It validates the names that become output paths, and adds the data files inside the
  # workspace to .gitignore. For a parameter that names a local model, it creates the link data/inputs/<parameter>, so
  # that stages can depend on the content. `persist` keeps DVC's run cache from skipping the command.
  inputs:
    cmd: python -m stages.inputs
    params:
      - model.name
      - ftsum.glove
      - score.nli_model
      - score.conv_weights
      - check.nli_model
      - check.ner_model
      - guard.nli_model
      - guard.ner_model
      - checkpoint_systems
      - file_systems
      - corpora
      - headline_corpora
      - seeds
      - variants
      - guarded
      - headline_variants
    outs:
      - data/inputs/names.json:
          cache: false
          persist: true
    deps:
      - .gitignore
      - src/faithsum/workspace/input_links.py

  # DVC does not follow imports. Each stage depends on a digest of the code that its script uses, which ignores
  # comments, docstrings and formatting.
  source:
    cmd: python -m stages.source
    outs:
      - data/source
    deps:
      - src/faithsum
      - stages
      - data/inputs/names.json  # Orders `inputs` before every other stage.

  download:
    foreach: ${corpora}
    do: &download
      cmd: python -m stages.download
      params:
        - corpora.${key}.data
      outs:
        - data/corpus/${key}
      deps:
        - ${item.data.path}
        - data/source/download.txt

  annotate:
    foreach: ${corpora}
    do:
      cmd: python -m stages.annotate
      params:
        - annotate
        - model.name
        - model.max_source_tokens
        - model.long_documents
        - corpora.${key}.second_stage
      outs:
        - data/annotated/${key}
      deps:
        - data/corpus/${key}/train
        - data/corpus/${key}/validation
        - data/inputs/model.name
        - data/source/annotate.txt

  map:
    foreach: ${corpora}
    do:
      cmd: python -m stages.map
      params:
        - model
        - corpora.${key}.second_stage
        - corpora.${key}.decode
      outs:
        - data/mapped/${key}
      deps:
        - data/corpus/${key}
        - data/annotated/${key}
        - data/inputs/model.name
        - data/source/map.txt

  warm_start:
    matrix:
      corpus: ${corpora}
      seed: ${seeds}
    cmd: python -m stages.warm_start
    params:
      - model
      - train
      - corpora.${item.corpus}.second_stage
    outs:
      - data/models/${item.corpus}/warm_start-${item.seed}
      - data/training/${item.corpus}/warm_start-${item.seed}
    deps:
      - data/corpus/${item.corpus}/validation
      - data/mapped/${item.corpus}
      - data/inputs/model.name
      - data/source/warm_start.txt

  train_baseline:
    matrix:
      corpus: ${corpora}
      seed: ${seeds}
    cmd: python -m stages.train_baseline
    params:
      - model
      - train
    outs:
      - data/models/${item.corpus}/baseline-${item.seed}
      - data/training/${item.corpus}/baseline-${item.seed}
    deps:
      - data/corpus/${item.corpus}/validation
      - data/mapped/${item.corpus}
      - data/models/${item.corpus}/warm_start-${item.seed}
      - data/inputs/model.name
      - data/source/train_baseline.txt

  train_aligned:
    matrix:
      corpus: ${corpora}
      variant: ${variants}
      seed: ${seeds}
    cmd: python -m stages.train_aligned
    params:
      - model
      - train
      - loss
    outs:
      - data/models/${item.corpus}/${item.variant}-${item.seed}
      - data/training/${item.corpus}/${item.variant}-${item.seed}
    deps:
      - data/corpus/${item.corpus}/validation
      - data/mapped/${item.corpus}
      - data/models/${item.corpus}/warm_start-${item.seed}
      - data/inputs/model.name
      - data/source/train_aligned.txt

  generate_baseline:
    <<: &generate
      cmd: python -m stages.generate
      params:
        - generate
      outs:
        - data/summaries/${item.corpus}/${item.variant}-${item.seed}
      deps:
        - data/corpus/${item.corpus}/test
        - data/models/${item.corpus}/${item.variant}-${item.seed}
        - data/source/generate.txt
    matrix:
      corpus: ${corpora}
      variant:
        - baseline
      seed: ${seeds}

  generate_aligned:
    <<: *generate
    matrix:
      corpus: ${corpora}
      variant: ${variants}
      seed: ${seeds}

  generate_guarded:
    matrix:
      corpus: ${corpora}
      variant: ${guarded}
      seed: ${seeds}
    cmd: python -m stages.generate_other
    params:
      - generate
      - guard
    outs:
      - data/summaries/${item.corpus}/${item.variant}_guard-${item.seed}
    deps:
      - data/corpus/${item.corpus}/test
      - data/models/${item.corpus}/${item.variant}-${item.seed}
      - data/inputs/guard.nli_model
      - data/inputs/guard.ner_model
      - data/source/generate_other.txt

  swap:
    foreach: ${corpora}
    do:
      cmd: python -m stages.swap
      params:
        - annotate
        - model
      outs:
        - data/swaps/${key}
      deps:
        - data/corpus/${key}/test
        - data/inputs/model.name
        - data/source/swap.txt

  probe:
    foreach: ${corpora}
    do:
      cmd: python -m stages.probe
      params:
        - seeds
        - variants
        - checkpoint_systems
        - generate
      outs:
        - data/probes/${key}
      deps:
        - data/swaps/${key}
        - data/models/${key}
        - data/source/probe.txt

  download_headlines:
    foreach: ${headline_corpora}
    do:
      <<: *download
      params:
        - headline_corpora.${key}.data

  facts:
    foreach: ${headline_corpora}
    do:
      cmd: python -m stages.facts
      params:
        - facts
      outs:
        - data/facts/${key}
      deps:
        - data/corpus/${key}
        - data/source/facts.txt

  train_headlines:
    matrix:
      corpus: ${headline_corpora}
      variant: ${headline_variants}
      seed: ${seeds}
    cmd: python -m stages.train_headlines
    params:
      - facts.drop_bare_said
      - ftsum
      - ftsum_train
      - headline_corpora.${item.corpus}.decode
    outs:
      - data/models/${item.corpus}/${item.variant}-${item.seed}
      - data/training/${item.corpus}/${item.variant}-${item.seed}
    deps:
      - data/facts/${item.corpus}
      - data/inputs/ftsum.glove
      - data/source/train_headlines.txt

  generate_headlines:
    matrix:
      corpus: ${headline_corpora}
      variant: ${headline_variants}
      seed: ${seeds}
    cmd: python -m stages.generate_headlines
    outs:
      - data/summaries/${item.corpus}/${item.variant}-${item.seed}
    deps:
      - data/facts/${item.corpus}/test
      - data/models/${item.corpus}/${item.variant}-${item.seed}
      - data/source/generate_headlines.txt

  lead:
    foreach: ${headline_corpora}
    do:
      cmd: python -m stages.lead
      outs:
        - data/summaries/${key}/lead
      deps:
        - data/corpus/${key}
        - data/source/lead.txt

  checkpoint_system:
    foreach: ${checkpoint_systems}
    do:
      cmd: python -m stages.generate_other
      params:
        - generate
        - guard
        - checkpoint_systems.${key}
      outs:
        - data/models/${item.corpus}/${key}.json
        - data/summaries/${item.corpus}/${key}
      deps:
        - data/corpus/${item.corpus}/test
        - data/inputs/checkpoint_systems.${key}
        - data/inputs/guard.nli_model
        - data/inputs/guard.ner_model
        - data/source/generate_other.txt

  file_system:
    foreach: ${file_systems}
    do:
      cmd: python -m stages.read_summaries
      outs:
        - data/summaries/${item.corpus}/${key}
      deps:
        - ${item.path}
        - data/corpus/${item.corpus}/test
        - data/source/read_summaries.txt

  score:
    foreach: ${corpora}
    do: &score
      cmd: python -m stages.score
      params:
        - seeds
        - variants
        - guarded
        - checkpoint_systems
        - file_systems
        - score
      outs:
        - data/scores/${key}
      deps:
        - data/corpus/${key}/test
        - data/summaries/${key}
        - data/inputs/score.nli_model
        - data/inputs/score.conv_weights
        - data/source/score.txt

  score_headlines:
    foreach: ${headline_corpora}
    do:
      <<: *score
      params:
        - seeds
        - headline_variants
        - checkpoint_systems
        - file_systems
        - score

  check:
    foreach: ${corpora}
    do: &check
      cmd: python -m stages.check
      params:
        - seeds
        - variants
        - guarded
        - checkpoint_systems
        - file_systems
        - check
      outs:
        - data/checks/${key}
      deps:
        - data/corpus/${key}/test
        - data/summaries/${key}
        - data/inputs/check.nli_model
        - data/inputs/check.ner_model
        - data/source/check.txt

  check_headlines:
    foreach: ${headline_corpora}
    do:
      <<: *check
      params:
        - seeds
        - headline_variants
        - checkpoint_systems
        - file_systems
        - check

  review:
    foreach: ${corpora}
    do: &review
      cmd: python -m stages.review
      params: &reported
        - seeds
        - variants
        - guarded
        - checkpoint_systems
        - file_systems
        - report
      outs:
        - reports/review/${key}.html
      deps:
        - data/corpus/${key}/test
        - data/summaries/${key}
        - data/source/review.txt

  review_headlines:
    foreach: ${headline_corpora}
    do:
      <<: *review
      params: &reported_headlines
        - seeds
        - headline_variants
        - checkpoint_systems
        - file_systems
        - report

  metrics:
    foreach: ${corpora}
    do:
      cmd: python -m stages.metrics
      params: *reported
      metrics: &metrics
        - metrics/${key}.json:
            cache: false
      deps:
        - data/corpus/${key}
        - data/annotated/${key}/_counts.json
        - data/mapped/${key}/_counts.json
        - data/probes/${key}
        - data/training/${key}
        - data/summaries/${key}
        - data/scores/${key}
        - data/checks/${key}
        - data/labels
        - data/source/metrics.txt

  metrics_headlines:
    foreach: ${headline_corpora}
    do:
      cmd: python -m stages.metrics
      params: *reported_headlines
      metrics: *metrics
      deps:
        - data/corpus/${key}
        - data/facts/${key}/_counts.json
        - data/training/${key}
        - data/summaries/${key}
        - data/scores/${key}
        - data/checks/${key}
        - data/labels
        - data/source/metrics.txt

  plots:
    cmd: python -m stages.plots
    params:
      - seeds
      - variants
      - headline_variants
      - corpora
      - headline_corpora
    outs:
      - data/plots
    deps:
      - data/training
      - data/source/plots.txt

  report:
    cmd: python -m stages.report
    params:
      - seeds
      - variants
      - guarded
      - headline_variants
      - corpora
      - headline_corpora
      - checkpoint_systems
      - file_systems
      - model.name
      - report
    outs:
      - reports/index.html
      - reports/tables:
          cache: false
    deps:
      - metrics
      - data/corpus
      - data/training
      - data/summaries
      - data/checks
      - data/source/report.txt

plots:
  - data/plots:
      x: step
      y: value
      template: stages/by_run.vega.json
