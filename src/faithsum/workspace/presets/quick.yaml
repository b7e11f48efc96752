# No overrides of params.yaml: one epoch on the embedded sample.
{}
