package source

// The limits on input. docs/limits.md states them for users.
const (
	// MaxFileSize is in bytes. Of a file that is read in parts, it limits each part.
	MaxFileSize = 32 << 20
	// maxDepth counts nested lists and maps. A CRD takes two levels for each of its own.
	maxDepth = 500
	// maxAliasNodes counts the values that the aliases of one file stand for.
	maxAliasNodes = 1_000_000
	// maxReadings bounds how often a Helm template is read to reach all its branches.
	maxReadings = 32
)
