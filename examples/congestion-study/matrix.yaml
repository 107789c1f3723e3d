cc: [cubic, reno]
trace: [traces/still.down, traces/walking.down, traces/driving.down]
buffer: [15kb, 60kb, 240kb]
