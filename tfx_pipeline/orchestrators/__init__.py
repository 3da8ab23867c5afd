"""The pipeline as an orchestrator's tasks, each of which is one `ra-capnet` process."""
