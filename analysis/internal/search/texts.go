package search

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/sample"
)

// aroundPiece suggests texts with and without a piece, in each position. It also suggests pieces of the text.
func (s *search) aroundPiece(d *draft, call, subject, operand term) drafts {
	whole, sought := d.eval(subject), d.eval(operand)
	text, isText := whole.text()
	piece, ok := sought.text()
	if !isText {
		text = sample.Name
	}
	if !ok {
		return these()
	}
	middle := len(text) / 2
	covered := min(len(piece), len(text)) // for a text whose length is fixed
	before := []string{piece + text, piece + text[covered:], piece + "a", piece + "/a"}
	after := []string{text + piece, text[:len(text)-covered] + piece, "a" + piece}
	if tail := strings.LastIndex(text, piece[:min(len(piece), 1)]); tail > 0 { // such as a tag, or the end of a host's name
		after = slices.Insert(after, 0, text[:tail]+piece)
	}
	inside := []string{
		text + piece + "a", "a" + piece + text, text[:middle] + piece + text[middle:], text + piece + "1",
		text + "/a" + piece + "a", strings.Replace(text, piece[:min(len(piece), 1)], piece, 1),
	}
	if strings.Contains(text, piece) {
		inside = slices.Insert(inside, 0, "my-"+text)
	}
	with := slices.Concat(inside, before, after)
	switch call.Name {
	case "startsWith":
		with = slices.Concat(before, inside, after)
	case "endsWith":
		with = slices.Concat(after, inside, before)
	}
	without := []string{strings.ReplaceAll(text, piece, ""), strings.ReplaceAll(text, piece, strings.Repeat("a", len(piece)))}
	if head, _, found := strings.Cut(text, piece); found && head != "" {
		without = slices.Insert(without, 0, head)
	}
	if len(without[0]) < len(otherName)/2 { // What is left would puzzle a reader.
		without = slices.Insert(without, 0, otherName)
	}
	if host, isHost := strings.CutSuffix(piece, "/"); isHost && strings.Contains(host, ".") {
		without = slices.Insert(without, 0, strings.Replace(text, piece, host+".example.net/", 1))
	}
	return chain(s.writing(d, whole, texts(slices.Concat(without, with, []string{piece}))...),
		s.writing(d, sought, texts([]string{text, text[:middle], text[middle:]})...))
}

// aroundPattern suggests texts that a pattern matches, wholly or in part, and texts that just fail to.
func (s *search) aroundPattern(d *draft, subject, operand term) drafts {
	whole := d.eval(subject)
	text, _ := whole.text()
	pattern, _ := d.eval(operand).text()
	matches := sample.Matches(pattern)
	var near, misses []string
	for _, match := range matches[:min(len(matches), 2)] {
		near = append(near, text+match, match+text)
		near = append(near, sample.Resized(match, len(text))...)
		for _, junk := range []string{"a", "!", "-", "."} {
			near = append(near, match+junk, junk+match)
		}
	}
	for _, match := range matches[min(len(matches), 2):] {
		near = append(near, match+text, text+match)
	}
	// A text that matches already is spoilt as little as can be, since it may suit other rules too.
	if sample.IsMatch(pattern, text) {
		misses = slices.DeleteFunc(sample.Misses(text), func(miss string) bool { return sample.IsMatch(pattern, miss) })
	}
	return s.writing(d, whole, texts(slices.Concat(misses[:min(len(misses), 8)], matches, near, misses[min(len(misses), 8):]))...)
}

// parsedTexts gives a function that parses text a sample of each form that it tells apart.
func parsedTexts(function string) []string {
	switch function {
	case "url", "isURL":
		return []string{
			"https://example.com", "https://example.com/path", "https://example.com/", "http://example.com", "https://example.com:8443",
			"http://example.com:8080", "https://example.com?a=b", "https://example.com/path?a=b",
			"https://example.com#a", "https://example.com/path#a",
			"https://user:secret@example.com/", "ftp://example.com", "https://", "https:///path", "/path", "https://example.com:a", "%",
		}
	case "ip", "isIP", "ip.isCanonical":
		return []string{"192.0.2.1", "2001:db8::1", "192.0.2.2", "10.0.0.1", "127.0.0.1", "0.0.0.0", "2001:DB8::1", "fe80::1", "224.0.0.1"}
	case "cidr", "isCIDR":
		return []string{
			"192.0.2.0/24", "2001:db8::/64", "198.51.100.0/24", "10.0.0.0/8", "192.0.2.1/24", "192.0.2.0/31", "0.0.0.0/0", "::/0",
		}
	case "quantity", "isQuantity":
		return []string{"1", "500m", "1Gi", "0"}
	case "duration":
		return []string{"1m", "1s", "24h", "0s"}
	case "timestamp":
		return []string{"2030-01-01T00:00:00Z", "2030-01-02T00:00:00Z"}
	case "semver", "isSemver":
		return []string{"1.0.0", "2.0.0", "0.1.0"}
	case "int", "uint", "double":
		return []string{"1", "0"}
	case "bool":
		return []string{"true", "false"}
	}
	return nil
}

// formatTexts have one that is valid, and one that is not, for each of the named formats.
var formatTexts = []string{
	sample.Name, "Example_1!", "example.com", "-example", "https://example.com", "00000000-0000-4000-8000-000000000000", "ZXhhbXBsZQ==",
	"2030-01-01", "2030-01-01T00:00:00Z",
}
