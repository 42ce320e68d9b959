package main

import (
	"os"
	"runtime"
	"runtime/debug"
)

// heapFloor makes the garbage collector wait until the heap has grown by its size. With little live data it would
// otherwise run hundreds of times a second under load. The floor is never touched, so it takes no memory itself.
var heapFloor = make([]byte, 24<<20)

func init() { runtime.KeepAlive(&heapFloor) }

// collectSooner suits a heap of a few large buffers, such as an export's parts, which cost little to collect.
func collectSooner() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(60)
	}
}

// ordersMemoryLimit leaves room under 512 MiB for the program's code. Admission bounds the memory that is in use, and
// this limit makes the collector free the rest in time.
const ordersMemoryLimit = 420 << 20

// importMemoryLimit leaves room under 256 MiB for the program's code and the cache of the importer's SQLite database.
const importMemoryLimit = 170 << 20

// syncMemoryLimit leaves room under 256 MiB for the program's code.
const syncMemoryLimit = 200 << 20

func limitMemory(bytes int64) {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(bytes)
	}
}
