package source

import (
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"
)

// Value gives a fresh copy of the node as kubectl reads it: maps, lists,
// strings, booleans (yes and off too), int64, float64 and nil.
func (n *Node) Value() any {
	if n == nil {
		return nil
	}
	switch n.Kind {
	case Mapping:
		fields := make(map[string]any, len(n.Children))
		for _, field := range n.Children {
			fields[field.Name] = field.Value()
		}
		return fields
	case Sequence:
		items := make([]any, len(n.Children))
		for i, item := range n.Children {
			items[i] = item.Value()
		}
		return items
	}
	if tag, ok := n.Tag(); ok {
		return askKubectl(n.Doc.File.Text[tag.Start:tag.End]+" "+strconv.Quote(n.Text), n.Text)
	}
	if n.Style != Plain {
		return n.Text
	}
	return plainValue(n.Text)
}

// plainValue settles the common spellings itself, since a parser for each
// scalar would cost more than the rest of a test run.
func plainValue(text string) any {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return nil
	case "true", "True", "TRUE", "y", "Y", "yes", "Yes", "YES", "on", "On", "ON":
		return true
	case "false", "False", "FALSE", "n", "N", "no", "No", "NO", "off", "Off", "OFF":
		return false
	}
	if !strings.Contains("+-.0123456789", text[:1]) || strings.Trim(text, "+-._0123456789abcdefABCDEFoOxX") != "" {
		return text
	}
	if text == "0" || '1' <= text[0] && text[0] <= '9' {
		if number, err := strconv.ParseInt(text, 10, 64); err == nil {
			return number
		}
	}
	return askKubectl(text, text)
}

// askKubectl reads one scalar with the library that kubectl uses.
func askKubectl(written, text string) any {
	data, err := yaml.YAMLToJSON([]byte("k: " + written))
	var parsed map[string]any
	if err != nil || json.Unmarshal(data, &parsed) != nil {
		return text
	}
	return parsed["k"]
}

// keyName is the JSON key that a YAML key becomes: `on` turns into "true".
func keyName(key *Node) string {
	switch value := key.Value().(type) {
	case bool:
		return strconv.FormatBool(value)
	case int64:
		return strconv.FormatInt(value, 10)
	case float64:
		return strconv.FormatFloat(value, 'g', -1, 32)
	}
	return key.Text
}
