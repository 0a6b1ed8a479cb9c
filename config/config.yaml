# Your settings go here. docs/settings.md lists them all.
seed: 0
