foreach(name launcher_connect launcher_exchange launcher_look_up)
  target_link_options(test_job_joiner PRIVATE LINKER:--wrap=${name})
endforeach()
