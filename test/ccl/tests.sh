# shellcheck shell=bash disable=SC2034
# The tests of the suite that TEST_TRANSPORT=ccl turns on that transport. Those that start plans in different
# orders, or that reuse a context after a timeout, break its rules, and ccl_faults.c has their counterparts.
for_any_transport=(
    a_slow_kernel_is_still_writing_the_sources
    a_late_rank_is_still_reading_its_ghosts
    neighbours_on_two_transports_are_late_in_turn
    a_thousand_replays_below_and_above_the_eager_limit
    a_sender_never_laps_a_slow_receiver
    a_waiting_receiver_sees_only_whole_messages
    one_plan_serves_two_streams_in_both_forms
    the_progress_thread_waits_for_the_pack_and_for_the_messages
    a_collective_between_start_and_wait_does_not_hang
    calls_out_of_turn_are_refused_and_harm_nothing
    only_the_named_fields_travel_forwards_and_backwards
    fused_kernels_are_slow_on_each_rank_in_turn
    a_fused_sender_never_laps_a_slow_receiver
    a_thousand_fused_steps_below_and_above_the_eager_limit
    a_plan_goes_from_fused_to_plain_and_back_on_each_rank_by_itself
    a_graph_replays_fused_steps_with_or_without_the_begin
    a_fused_peer_that_never_comes_times_out_by_name
    grids lists reverse wire parts fused_views
)
