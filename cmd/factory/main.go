// Factory runs coding agents unattended through parallel YAML pipelines.
package main

import (
	"os"

	"github.com/ralphfactory/ralph-factory/internal/ui/cli"
)

func main() {
	paceCollector()
	os.Exit(cli.Main(os.Args[1:], cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
}
