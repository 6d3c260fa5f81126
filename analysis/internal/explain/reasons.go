package explain

import (
	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/secret"
)

// Reasons gives the indented lines that say why an expression that reads no policy variables came out as it did.
// It gives none for a failure that no piece of the expression raised, such as a result of the wrong type.
func Reasons(e admission.Evaluation) []string {
	r := newReader(e, secret.Mask{})
	_, lines := r.origin(e.Root)
	if lines == nil {
		lines = r.because(e.Root)
	}
	return indent(lines[:min(len(lines), maxLines)])
}
