# The two merge, or have agreed to.
name: Merger
labels: [merge, merger]
head: [ORG]
tail: [ORG]
symmetric: true
