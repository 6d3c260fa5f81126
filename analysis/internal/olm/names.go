package olm

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"math/big"
)

const maxNameLength = 63

// digest is OLM's hash: SHA-224 in base 62, of a value's compact JSON and a suffix.
func digest(value any, suffix string) string {
	data, _ := json.Marshal(value) // plain data, which was JSON before
	sum := sha256.Sum224(append(data, suffix...))
	return new(big.Int).SetBytes(sum[:]).Text(62)
}

// hashedName is the name of a generated role: a base, cut short if need be, and the hash of what it is made from.
func hashedName(base string, value any) string {
	hash := digest(value, "\n")
	if len(base)+len(hash) > maxNameLength {
		base = base[:maxNameLength-1-len(hash)]
	}
	return base + "-" + hash
}

// alongsideAnnotation marks a CRD with the CSV that installed it.
func alongsideAnnotation(namespace, csv string) (key, value string) {
	value = namespace + "/" + csv
	hasher := fnv.New64a()
	_, _ = hasher.Write([]byte(value)) // a hash takes all that it is given
	return fmt.Sprintf("operatorframework.io/installed-alongside-%x", hasher.Sum64()), value
}
