repo:
  namespace: selvage
