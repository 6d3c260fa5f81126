//go:build linux

package main

import (
	"fmt"
	"log"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// timing is a command's median wall and processor time, and its highest resident memory.
type timing struct {
	wall, processor time.Duration
	megabytes       int64
}

func (t timing) String() string { return fmt.Sprintf("%s, %d MB", ms(t.wall), t.megabytes) }

// race runs the commands in turn, again and again, so that all meet the same machine. Each must succeed, though
// a public repository may have findings.
func (b *bench) race(commands ...[]string) []timing {
	timings := make([]timing, len(commands))
	walls, processors := make([][]time.Duration, len(commands)), make([][]time.Duration, len(commands))
	for round := range b.runs + 1 {
		for i, args := range commands {
			command := exec.Command(args[0], args[1:]...)
			start := time.Now()
			mayFind := slices.Contains(args, b.envoyGateway)
			if err := command.Run(); err != nil && (!mayFind || command.ProcessState.ExitCode() != 1) {
				log.Fatalf("%v: %v", args, err)
			}
			if round > 0 { // the first round warms the page cache
				state := command.ProcessState
				walls[i], processors[i] = append(walls[i], time.Since(start)), append(processors[i], state.UserTime()+state.SystemTime())
				megabytes := max(timings[i].megabytes, peakMegabytes(state))
				timings[i] = timing{percentile(walls[i], 50), percentile(processors[i], 50), megabytes}
			}
		}
	}
	return timings
}

// workload writes the same policies and cases for all three testers.
func (b *bench) workload(policies, cases int) string {
	dir := filepath.Join(b.scratch, fmt.Sprintf("%dx%d", policies, cases))
	check(exec.Command("python3", filepath.Join(b.shared, "bench", "workload"), dir, strconv.Itoa(policies), strconv.Itoa(cases)).Run())
	return dir
}

func (b *bench) testCommand(policies, cases int) []string {
	return []string{b.preadmit, "test", filepath.Join(b.workload(policies, cases), "preadmit")}
}

func (b *bench) tests() {
	for _, size := range [][2]int{{1, 1000}, {100, 10}, {1, 1}} {
		commands, names := [][]string{b.testCommand(size[0], size[1])}, []string{"preadmit"}
		dir := filepath.Dir(commands[0][2])
		if b.kaptest != "" {
			manifests := must(filepath.Glob(filepath.Join(dir, "kaptest", "*.test", "kaptest.yaml")))
			commands, names = append(commands, append([]string{b.kaptest, "run"}, manifests...)), append(names, "kaptest")
		}
		if b.kat != "" {
			commands, names = append(commands, []string{b.kat, filepath.Join(dir, "kat")}), append(names, "kat")
		}
		timings := b.race(commands...)
		var peers, ratios []string
		for i := 1; i < len(timings); i++ {
			peers, ratios = append(peers, names[i]+" "+timings[i].String()), append(ratios, ratio(timings[0].wall, timings[i].wall))
		}
		row(fmt.Sprintf("`test`, policies × cases: %d × %d", size[0], size[1]), timings[0].String(),
			strings.Join(peers, "; "), strings.Join(ratios, "; "))
	}
}

func (b *bench) lint() {
	lint := []string{b.preadmit, "lint", "--no-tests", filepath.Join(b.shared, "corpus", "openshift")}
	timings := b.race(append([]string{"taskset", "-c", "0,1"}, lint...), append([]string{"taskset", "-c", "0"}, lint...))
	row("`lint --no-tests`, OpenShift's CRDs, 2 cores",
		timings[0].String(), "1 core: "+timings[1].String(), ratio(timings[0].wall, timings[1].wall))
	if b.envoyGateway != "" {
		whole := b.race([]string{b.preadmit, "lint", b.envoyGateway})[0]
		row("`lint`, all of envoyproxy/gateway", whole.String(), ms(whole.processor)+" of processor time", "")
	}
}

// initTests times each of Kubescape's policies once, and the largest CRD at hand.
func (b *bench) initTests() {
	command := func(path string) []string { return []string{b.preadmit, "init", path, "--output", "-"} }
	var walls []time.Duration
	for _, test := range must(filepath.Glob(filepath.Join(b.shared, "corpus", "kubescape", "*.test.yaml"))) {
		args, start := command(strings.TrimSuffix(test, ".test.yaml")+".yaml"), time.Now()
		check(exec.Command(args[0], args[1:]...).Run())
		walls = append(walls, time.Since(start))
	}
	row("`init`, the median of Kubescape's policies", ms(percentile(walls, 50)), "the slowest: "+ms(slices.Max(walls)), "")
	row("`init`, the HTTPRoute CRD", b.race(command(b.httpRoutes()))[0].String(), "", "")
}

// diff compares each of Kubescape's policies with a copy in which one comparison is turned round, and then with itself.
func (b *bench) diff() {
	dir := filepath.Join(b.shared, "corpus", "kubescape")
	var edited, unedited []time.Duration
	for _, test := range must(filepath.Glob(filepath.Join(dir, "*.test.yaml"))) {
		path, next := strings.TrimSuffix(test, ".test.yaml")+".yaml", filepath.Join(b.scratch, "edited.yaml")
		text := read(path)
		last := max(strings.LastIndex(text, " == "), strings.LastIndex(text, " != "))
		if last < 0 {
			continue
		}
		write(next, text[:last+1]+map[byte]string{'=': "!", '!': "="}[text[last+1]]+text[last+2:])
		for other, walls := range map[string]*[]time.Duration{next: &edited, path: &unedited} {
			start := time.Now()
			check(exec.Command(b.preadmit, "diff", path, other, "-p", filepath.Join(dir, "params-crd.yaml"), "--fail-on", "none").Run())
			*walls = append(*walls, time.Since(start))
		}
	}
	row("`diff`, the median of Kubescape's policies, with one edit", ms(percentile(edited, 50)),
		fmt.Sprintf("the slowest: %s; with no edit: %s", ms(slices.Max(edited)), ms(percentile(unedited, 50))), "")
}

// scale compares each sort of input with ten times as much of it.
func (b *bench) scale() {
	for _, input := range []struct {
		name    string
		size    int
		command func(size int) []string
	}{
		{"`test`, cases", 1000, func(n int) []string { return b.testCommand(1, n) }},
		{"`test`, policies", 100, func(n int) []string { return b.testCommand(n, 10) }},
		{"`test`, CRDs", 30, func(n int) []string { return []string{b.preadmit, "test", b.manyCRDs(n)} }},
		{"`test -v`, variables in a chain", 10, func(n int) []string { return []string{b.preadmit, "test", "-v", b.variableChain(n)} }},
		{"`lint`, policies", 100, func(n int) []string { return []string{b.preadmit, "lint", b.manyPolicies(n)} }},
		{"`lint`, rules in a CRD", 300, func(n int) []string { return b.lintText("crd", n, largeCRD(n)) }},
		{"`lint`, validations in a policy", 50, func(n int) []string { return b.lintText("policy", n, largePolicy(n)) }},
		{"`lint`, terms in an expression", 100, func(n int) []string { return b.lintText("expression", n, longExpression(n)) }},
		{"`lint`, other YAML files", 1000, func(n int) []string { return []string{b.preadmit, "lint", b.crowd(n)} }},
	} {
		timings := b.race(input.command(10*input.size), input.command(input.size))
		growth := ratio(timings[0].wall, timings[1].wall)
		row(fmt.Sprintf("%s: %d", input.name, 10*input.size), timings[0].String(), fmt.Sprintf("%d: %s", input.size, timings[1]), growth)
	}
}

func (b *bench) lintText(name string, size int, text string) []string {
	path := filepath.Join(b.scratch, name+strconv.Itoa(size), name+".yaml")
	write(path, text)
	return []string{b.preadmit, "lint", path}
}
