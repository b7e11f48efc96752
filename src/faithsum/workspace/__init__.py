"""A DVC workspace: its creation, parameters, layout and stage runners."""
