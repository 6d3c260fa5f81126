package cost

import (
	"fmt"
	"math"
	"strconv"
)

// Format writes a cost with commas between thousands.
func Format(cost uint64) string {
	digits := strconv.FormatUint(cost, 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Excess says by how much a cost is over its limit.
func Excess(cost, limit uint64) string {
	switch {
	case cost/limit >= 1_000_000 || cost == math.MaxUint64:
		return "more than a million times the limit of " + Format(limit)
	case cost/limit >= 10:
		return fmt.Sprintf("%s, %s times the limit of %s", Format(cost), Format(cost/limit), Format(limit))
	}
	return fmt.Sprintf("%s, over the limit of %s", Format(cost), Format(limit))
}
