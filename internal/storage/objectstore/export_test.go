package objectstore

// OpenWithStallTimeout spares tests the wait for the real timeout.
var OpenWithStallTimeout = open
