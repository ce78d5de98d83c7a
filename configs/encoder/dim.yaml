dim:
  assignment: ACGILMFPWVRNDEQHKSTY  # ten rotations, then ten reflections
