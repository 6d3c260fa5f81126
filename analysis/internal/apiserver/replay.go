// Package apiserver sends cases that the evaluator has answered to a real kube-apiserver, and reports where the two differ.
//
// The server and its etcd are started for the purpose, on loopback, and thrown away. What a case says
// exists is written straight into etcd, so that it is neither validated nor admitted; only the case's own
// request goes through the API.
package apiserver

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/admission"
)

// Case is a request and the evaluator's answer to it.
type Case struct {
	Cluster *admission.Cluster
	Request admission.Request
	Result  *admission.Result
}

// Verdict is how a case fared on the server. It is empty where the server agrees.
type Verdict struct {
	Unsent      string // why the server could not be asked
	Differences []string
}

// Report has a verdict for each case, in their order.
type Report struct {
	Version  string // the server's, such as v1.37.3
	Wording  bool   // the server is of the built-in minor version, so messages were compared too
	Verdicts []Verdict
}

// unsendable is an error that costs one case, and not the run.
type unsendable string

func (u unsendable) Error() string { return string(u) }

func unsendablef(format string, args ...any) error { return unsendable(fmt.Sprintf(format, args...)) }

// Replay runs the cases on the etcd and kube-apiserver in the folder assets, and calls progress after each.
// Both programs have ended by the time it returns.
func Replay(ctx context.Context, assets string, cases []Case, progress func()) (report *Report, err error) {
	server, err := start(ctx, assets)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, server.stop()) }()

	report = &Report{Version: "v" + server.version.String(), Wording: server.isBuiltInVersion(), Verdicts: make([]Verdict, len(cases))}
	scenarios := make([]*scenario, len(cases))
	for i, c := range cases {
		if scenarios[i], err = newScenario(ctx, c, &report.Verdicts[i]); err != nil {
			return nil, err
		}
	}
	replayer := newReplayer(server)
	for _, batch := range inBatches(scenarios) {
		if err := replayer.runBatch(ctx, batch, progress); err != nil {
			return nil, server.explain(ctx, err)
		}
	}
	return report, nil
}

// inBatches puts together the scenarios that have the same server and CRDs, since changing either may take a restart.
func inBatches(scenarios []*scenario) [][]*scenario {
	var batches [][]*scenario
	index := map[string]int{}
	for _, s := range scenarios {
		digests := map[string]bool{}
		for _, crd := range s.crds {
			digests[digest(crd)] = true
		}
		key := fmt.Sprint(s.Cluster.Server(), slices.Sorted(maps.Keys(digests)))
		if _, seen := index[key]; !seen {
			index[key] = len(batches)
			batches = append(batches, nil)
		}
		batches[index[key]] = append(batches[index[key]], s)
	}
	return batches
}
