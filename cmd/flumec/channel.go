package main

import "github.com/spf13/cobra"

func channelCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "channel COMMAND FILE...",
		Short: "Look at the events that an agent has on disk",
		Long: "These commands find an agent's folders from its properties file, and work while it runs.\n" +
			"They need Go. An agent has them too, and needs nothing: run AGENT channel COMMAND.",
		Example: "  flumec channel stats agent.properties",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return usagef("name a command: stats, dump, verify, rejected, replay or leftovers")
		},
	}
	cmd.AddCommand(
		channelVerb("stats", "Print the events, bytes and oldest age of what each channel has on disk"),
		channelVerb("dump", "Write those events as JSON lines"),
		channelVerb("verify", "Read every stored event, and fail if any is damaged"),
		channelVerb("rejected", "Write the set-aside events and their reasons as JSON lines"),
		channelVerb("replay", "Have the agent try its set-aside events again"),
		channelVerb("leftovers", "List the state that no component has since an edit, or adopt, export or discard it"),
	)
	return cmd
}

func channelVerb(verb, short string) *cobra.Command {
	var (
		in             input
		stateDir, only string
		discard        bool
		// The folder of leftovers for each flag.
		actions = map[string]*string{}
	)
	cmd := &cobra.Command{
		Use:     verb + " FILE...",
		Short:   short,
		Example: "  flumec channel " + verb + " agent.properties",
		RunE: work(func(cmd *cobra.Command, args []string) error {
			in.hushWarnings()
			program, err := in.program(cmd, args)
			if err != nil {
				return err
			}
			args = append(in.defines(), "channel", verb, "--state-dir="+stateDir, "--only="+only)
			if discard {
				args = append(args, "--discard")
			}
			for name, folder := range actions {
				args = append(args, "--"+name+"="+*folder)
			}
			return execute(cmd, program.StateOnly(), args, nil)
		}),
	}
	in.register(cmd)
	cmd.Flags().StringVar(&stateDir, "state-dir", "", "the `folder` that the agent is given with this flag")
	cmd.Flags().StringVar(&only, "only", "", "the `name` of the one channel, source or sink to look at")
	if verb == "rejected" {
		cmd.Flags().BoolVar(&discard, "discard", false, "delete the events once they are written")
	}
	if verb == "leftovers" {
		actions["export"] = cmd.Flags().String("export", "", "write the events in this `folder` as JSON lines")
		actions["adopt"] = cmd.Flags().String("adopt", "", "give this `folder` to a component; the agent must be stopped")
		actions["discard"] = cmd.Flags().String("discard", "", "delete this `folder`")
	}
	return cmd
}
