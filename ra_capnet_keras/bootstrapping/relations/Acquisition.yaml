# The head buys the tail or a stake in it, or has agreed or offered to.
name: Acquisition
labels: [acquire, acquisition, buy, bought, purchase, takeover]
head: [ORG, PERSON]
tail: [ORG]
