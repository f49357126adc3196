"""An organisation's repositories: their families, each family's target, and where a finding is to be filed."""
