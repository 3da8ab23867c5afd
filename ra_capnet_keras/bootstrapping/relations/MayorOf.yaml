# The head is or was the tail's mayor.
name: MayorOf
labels: [mayor]
head: [PERSON]
tail: [PLACE]
