module arithmetic
contains
    integer function triple(n)
        integer, intent(in) :: n
        triple = 3 * n + command_argument_count()
    end function
end module

program inlines
    use arithmetic
    print *, triple(command_argument_count())
end program
