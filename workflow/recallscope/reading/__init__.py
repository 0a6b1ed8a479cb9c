"""The one reader of users' tables, in whatever form they were saved."""
