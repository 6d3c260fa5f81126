package main

import (
	"strings"
	"testing"
)

func TestExplain(t *testing.T) {
	for _, c := range []struct {
		args   string
		status int
		want   string
	}{
		{"explain", 0, "yaml-trap"},
		{"explain yaml-syntax", 0, "is a yaml-trap."},
		{"explain cost-limit --format json", 0, `"severity": "error"`},
		{"explain README", 2, "is no diagnostic code"},
	} {
		var out strings.Builder
		status := run(t.Context(), strings.Fields(c.args), nil, &out, &out)
		if text := strings.Join(strings.Fields(out.String()), " "); status != c.status ||
			!strings.Contains(text, strings.Join(strings.Fields(c.want), " ")) {
			t.Errorf("%s: status %d, and no %q in:\n%s", c.args, status, c.want, &out)
		}
	}
}
