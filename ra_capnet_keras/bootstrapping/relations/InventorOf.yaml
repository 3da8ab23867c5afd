# The head invented the tail.
name: InventorOf
labels: [invent, inventor, invention]
head: [PERSON]
tail: [PHRASE, PRODUCT]
