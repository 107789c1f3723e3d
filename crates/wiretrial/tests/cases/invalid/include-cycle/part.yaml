content: { include: part.yaml }
