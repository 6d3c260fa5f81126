package lsp

import "testing"

func TestPlainTextHasNoMarkdown(t *testing.T) {
	for _, c := range []struct{ markdown, want string }{
		{"```cel\nreplicas: int\n```\n\nAlways present.", "replicas: int\n\nAlways present."},
		{"``````cel\n'''\n```\n\\.'''\n``````", "'''\n```\n\\.'''"},
		{"One of:  \n\\- a\\_ \\<b> \\\\ \\`", "One of:\n- a_ <b> \\ `"},
		{"**Careful.** It matches `^a\\.**$`.", "Careful. It matches `^a\\.**$`."},
	} {
		if got := plainText(c.markdown); got != c.want {
			t.Errorf("%q gives %q, want %q", c.markdown, got, c.want)
		}
	}
}
