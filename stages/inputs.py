"""Link the local models and files that the parameters name, so that DVC tracks their content."""

from faithsum.workspace.input_links import update_input_links
from faithsum.workspace.stage import run_stage

if __name__ == "__main__":
    run_stage(update_input_links)
