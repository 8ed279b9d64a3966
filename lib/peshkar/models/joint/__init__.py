"""The member kind "joint": one encoder pass predicts entity tags, sentence starts and roles."""
