package worker

import "time"

const (
	// firstChunk is read before the size of a range's orders is known.
	firstChunk = 32
	maxChunk   = 8000
	// A read of minChunkBytes keeps a processor for less than a millisecond, so it hardly delays a request that wants it.
	// One of maxChunkBytes keeps a worker's memory small still.
	minChunkBytes = 512 << 10
	maxChunkBytes = 4 << 20
	// nearRoundTrip is the longest round trip that is small beside the work on minChunkBytes.
	nearRoundTrip = 250 * time.Microsecond
)

// ChunkBytes is how much to read at a time: little from a MongoDB so near that it may share the API's processors, and
// more the longer its round trip.
func ChunkBytes(roundTrip time.Duration) int {
	return int(min(max(minChunkBytes*roundTrip/nearRoundTrip, minChunkBytes), maxChunkBytes))
}
