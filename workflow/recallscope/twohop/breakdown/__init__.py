"""The main results by relation, kind of bridge and popularity."""
