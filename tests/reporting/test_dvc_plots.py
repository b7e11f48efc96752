from faithsum.reporting.dvc_plots import write_plots


def test_each_logged_metric_gets_one_file_with_all_runs(tmp_path):
    training_directories = {run: tmp_path / run for run in ("a", "b")}
    for directory in training_directories.values():
        directory.mkdir()
        (directory / "steps.csv").write_text("step,loss,empty\n1,0.5,\n2,,\n")
        (directory / "validation.csv").write_text("step,loss\n2,0.7\n")
    write_plots(tmp_path / "plots", training_directories)
    assert {path.name: path.read_text() for path in (tmp_path / "plots").iterdir()} == {
        "loss.csv": "run,step,value\na,1,0.5\nb,1,0.5\n",
        "validation_loss.csv": "run,step,value\na,2,0.7\nb,2,0.7\n",
    }
