# The head is or was the tail's chief executive.
name: CeoOf
labels: [CEO, chief executive, chief executive officer]
head: [PERSON]
tail: [ORG]
