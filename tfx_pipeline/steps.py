"""The pipeline's steps by name, for those who must know them without importing TFX."""

PLAN, VERDICT = "Plan", "Verdict"
COMPONENTS = (
    *("Label", "ExampleGen", "StatisticsGen", "ImportSchemaGen", "ExampleValidator"),
    *("ServedModel", "DataGate", "WordVectors", "Transform", "Trainer"),
    *("Evaluator", "TestEvaluator", "InfraValidator", "Gate", "Pusher"),
)
"""In the order in which they run. A run may have no use for Label or TestEvaluator."""
