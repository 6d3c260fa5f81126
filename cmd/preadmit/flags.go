package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// choice is a flag that takes one of a few words.
type choice struct {
	value   *string
	allowed []string
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return "string" }

func (c choice) Set(word string) error {
	if !slices.Contains(c.allowed, word) {
		return fmt.Errorf("choose from %s", strings.Join(c.allowed, ", "))
	}
	*c.value = word
	return nil
}

// addFormatFlag adds --format, which takes text, json and what else the command offers.
func addFormatFlag(cmd *cobra.Command, format *string, more ...string) {
	allowed := append([]string{"text", "json"}, more...)
	*format = "text"
	cmd.Flags().Var(choice{format, allowed}, "format", "the report's format: "+strings.Join(allowed, ", "))
	completeWith(cmd, "format", allowed)
}

func completeWith(cmd *cobra.Command, flag string, words []string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
}
