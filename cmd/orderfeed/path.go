package main

import "regexp"

// urlLike matches "s3://bucket", "s3:/bucket" and "file:name", but neither "C:/folder" nor "backup-10:30".
var urlLike = regexp.MustCompile(`(?i)^([a-z][a-z0-9+.-]+:/|(s3|s3a|gs|file|sqlite|delta):)`)

// isLocalPath is false for text that the system would take as the name of a file, though the user meant something else.
func isLocalPath(path string) bool { return path != "-" && !urlLike.MatchString(path) }
