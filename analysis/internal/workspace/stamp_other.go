//go:build !linux && !darwin

package workspace

import "io/fs"

// changeTime has no more to go by here than the time of the last write.
func changeTime(info fs.FileInfo) int64 { return info.ModTime().UnixNano() }
