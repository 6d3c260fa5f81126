package main

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/preadmit/preadmit/internal/report"
)

type percentage float64

func (p *percentage) String() string { return strconv.FormatFloat(float64(*p), 'f', -1, 64) }
func (p *percentage) Type() string   { return "percent" }

func (p *percentage) Set(text string) error {
	number, err := strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64)
	if err != nil || math.IsNaN(number) || number < 0 || number > 100 {
		return errors.New("give a number from 0 to 100")
	}
	*p = percentage(number)
	return nil
}

// A score counts goals. With none, all are met.
type score struct{ met, total int }

// percent rounds down, so that 100 means all.
func (s score) percent() float64 {
	if s.total == 0 {
		return 100
	}
	return float64(s.met*1000/s.total) / 10
}

func (s score) String() string { return fmt.Sprintf("%v%% (%d of %d)", s.percent(), s.met, s.total) }

// scorePrinter keeps standard output for a program, in any format but text.
func scorePrinter(cmd *cobra.Command, format string) *report.Printer {
	if format != "text" {
		return report.NewPrinter(cmd.ErrOrStderr())
	}
	return report.NewPrinter(cmd.OutOrStdout())
}

// demand returns errFindings, and says why, if a score is under the percentage that a flag asks for.
func (minimum *percentage) demand(p *report.Printer, sum score, flag, what string) error {
	switch {
	case *minimum > 0 && sum.total == 0:
		p.Printf("%s no rule is under test, so %s cannot be met\n", p.Paint(report.Red, "FAIL"), flag)
	case float64(sum.met)*100 < float64(*minimum)*float64(sum.total):
		p.Printf("%s %s of %v%% is under the minimum of %s%%\n", p.Paint(report.Red, "FAIL"), what, sum.percent(), minimum.String())
	default:
		return p.Err()
	}
	return errFindings
}
