"""Phase 3: decide the plan, and prepare each fold once."""
