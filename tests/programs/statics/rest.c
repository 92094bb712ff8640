/* What makes a program of the planted cases. */
int *borrowed;

void borrow(int *number)
{
    borrowed = number;
}

int main(void)
{
    return 0;
}
