package delta

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"strconv"
)

// A run names each file after the version that it means to commit, and only that commit may add the file. So once the
// table has that version, a file that the log does not name can be deleted at once, whatever other runs are doing.

const lastCheckpointPath = logFolder + "_last_checkpoint"

var (
	dataName = regexp.MustCompile(`^orders-\d{20}-([0-9a-f]{64})\.parquet$`)
	// engineDataName is how Spark and deltalake name their files.
	engineDataName = regexp.MustCompile(`^part-\d{5}-.*\.parquet$`)
	commitName     = regexp.MustCompile(`^\d{20}\.json$`)
	checkpointName = regexp.MustCompile(`^\d{20}\.checkpoint\.parquet$`)
	versionDigits  = regexp.MustCompile(`^(?:orders-)?(\d{20})[.-]`)
)

func dataPath(version int64, hash string) string {
	return fmt.Sprintf("orders-%020d-%s.parquet", version, hash)
}

func commitPath(version int64) string { return fmt.Sprintf("%s%020d.json", logFolder, version) }

func checkpointPath(version int64) string {
	return fmt.Sprintf("%s%020d.checkpoint.parquet", logFolder, version)
}

// versionInName is noVersion for a name without one.
func versionInName(name string) int64 {
	match := versionDigits.FindStringSubmatch(name)
	if match == nil {
		return noVersion
	}
	version, _ := strconv.ParseInt(match[1], 10, 64) // Too large a number gives the largest version.
	return version
}

// hashInName is the SHA-256 that a data file must have. It is empty for another engine's file.
func hashInName(name string) string {
	match := dataName.FindStringSubmatch(name)
	if match == nil {
		return ""
	}
	return match[1]
}

func hashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
