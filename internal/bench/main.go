//go:build linux

// Command bench measures preadmit beside its peers, and prints a Markdown table.
// It judges nothing: docs/performance.md has the figures and the method.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

type bench struct {
	preadmit, kaptest, kat, yamlServer string
	shared, envoyGateway, scratch      string
	runs, objects, edits               int
}

func main() {
	log.SetFlags(0)
	var b bench
	flag.StringVar(&b.preadmit, "preadmit", "bin/preadmit", "the binary to measure")
	flag.StringVar(&b.kaptest, "kaptest", "", "path of kaptest, to compare with")
	flag.StringVar(&b.kat, "kat", "", "path of kat, to compare with")
	flag.StringVar(&b.yamlServer, "yaml-language-server", "", "path of yaml-language-server, to compare with")
	flag.StringVar(&b.shared, "shared", "../shared", "the folder with the corpora and the workload writer")
	flag.StringVar(&b.envoyGateway, "envoy-gateway", "", "a clone of envoyproxy/gateway, to measure in; one file is saved and put back")
	flag.IntVar(&b.edits, "edits", 20_000, "how many edits the server's memory is watched over")
	flag.IntVar(&b.runs, "runs", 11, "how often each command is timed")
	flag.IntVar(&b.objects, "objects", 200_000, "the size of the export for eval")
	only := flag.String("only", "", "run only the parts that match this `regexp`: "+
		"test, lint, init, diff, typing, editor, settling, endurance, markers, scale, export")
	flag.Parse()
	for _, path := range []*string{&b.preadmit, &b.kaptest, &b.kat, &b.yamlServer, &b.shared, &b.envoyGateway} {
		if *path != "" {
			*path = must(filepath.Abs(*path))
		}
	}
	b.scratch = must(os.MkdirTemp("", "preadmit-bench"))
	defer os.RemoveAll(b.scratch)

	fmt.Println("| Work | preadmit | Beside it | Ratio |\n| --- | --- | --- | --- |")
	for _, part := range []struct {
		name string
		run  func()
	}{
		{"test", b.tests}, {"lint", b.lint}, {"init", b.initTests}, {"diff", b.diff},
		{"typing", b.typingAll}, {"editor", b.editor}, {"settling", b.settling}, {"endurance", b.endurance},
		{"markers", b.markers}, {"scale", b.scale}, {"export", b.export},
	} {
		if must(regexp.MatchString(*only, part.name)) {
			part.run()
		}
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func row(work, ours, beside, ratio string) {
	fmt.Printf("| %s | %s | %s | %s |\n", work, ours, beside, ratio)
}

func percentile(times []time.Duration, p int) time.Duration {
	return slices.Sorted(slices.Values(times))[(len(times)-1)*p/100]
}

func ms(d time.Duration) string {
	if d < 10*time.Millisecond {
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.0f ms", d.Seconds()*1000)
}

func ratio(a, b time.Duration) string { return fmt.Sprintf("%.2f", a.Seconds()/b.Seconds()) }

func write(path, text string) {
	check(os.MkdirAll(filepath.Dir(path), 0o755))
	check(os.WriteFile(path, []byte(text), 0o644))
}

// httpRoutes is the largest CRD of Gateway API.
func (b *bench) httpRoutes() string { return b.gatewayCRD("httproutes") }

func (b *bench) gatewayCRD(plural string) string {
	return must(filepath.Glob(filepath.Join(b.shared, "corpus", "gateway-api", "crds", "*_"+plural+".yaml")))[0]
}

func read(path string) string { return string(must(os.ReadFile(path))) }
