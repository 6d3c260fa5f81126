// Command generate writes the schema package's tables from the Kubernetes
// module that go.mod pins. Run it with `go generate ./analysis/internal/schema`.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

func main() {
	log.SetFlags(0)
	module := must(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "k8s.io/kubernetes").Output())
	resources := readDiscovery(filepath.Join(strings.TrimSpace(string(module)), "api", "discovery"))
	var rows []string
	for _, r := range resources {
		rows = append(rows, encode(r))
	}
	write("resources.json", "[\n"+strings.Join(rows, ",\n")+"\n]\n")

	api := readModels(resources)
	writeTable("kinds.tsv", api.kindRows())
	writeTable("models.tsv", api.modelRows())
	writeTable("presence.tsv", api.presenceRows(resources))
	log.Printf("probes that could not be validated: %v", unvalidated)
}

func writeTable(name string, rows map[string]string) {
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(rows)) {
		fmt.Fprintf(&text, "%s\t%s\n", key, rows[key])
	}
	write(name, text.String())
}

func write(name, text string) {
	check(os.WriteFile(filepath.Join("tables", name), []byte(text), 0o644))
}

func encode(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	check(encoder.Encode(value))
	return strings.TrimSuffix(text.String(), "\n")
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
