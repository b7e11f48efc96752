"""`faithsum fetch`."""


def fetch_workspace_resources() -> None:
    """Download every model, corpus and jar that this workspace's params.yaml needs, to run offline later."""
    from faithsum.workspace.downloads import fetch_resources
    from faithsum.workspace.parameters import load_parameters

    fetch_resources(load_parameters())
    print("All resources are cached. To run offline: HF_HUB_OFFLINE=1 dvc repro")
