# The tail owns the head.
labels: [subsidiary, unit]
head: [ORG]
tail: [ORG]
