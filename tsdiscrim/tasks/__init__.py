"""Where the tasks meet. The layers below this one never ask which model they have."""
