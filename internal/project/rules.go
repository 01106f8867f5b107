package project

import "strings"

// FactoryRules is the file that every agent reads, from the project's root.
const FactoryRules = ".ralph/AGENTS.md"

// AgentRules returns the file that one agent reads, or "" for a name that can have none.
func AgentRules(name string) string { return fileFor(".ralph/agents/", name, "/AGENTS.md") }

// WorkflowRules is the same for the agents of one workflow.
func WorkflowRules(name string) string { return fileFor(workflowsDir+"/", name, ".md") }

func fileFor(before, name, after string) string {
	if name == "" || name == "." || name == ".." || strings.Contains(name, "/") {
		return ""
	}
	return before + name + after
}
